from limits import most


def locks(attempts):
    return attempts >= most()
