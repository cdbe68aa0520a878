landfall_pytests()
