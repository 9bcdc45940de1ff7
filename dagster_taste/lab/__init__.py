"""The lab folder: its layout, its inbox, and studies on their way to being published."""
