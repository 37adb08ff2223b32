# The guards of repair.
