def most():
    return 5
