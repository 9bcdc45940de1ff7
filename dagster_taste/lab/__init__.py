"""The lab: its folder and inbox, the steps that publish a study, and what it stores."""
