def frames(study):
    return {"counts": study.included}
