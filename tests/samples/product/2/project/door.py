def opens(fire):
    return fire
