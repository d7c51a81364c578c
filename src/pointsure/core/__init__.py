"""The cloud, units, errors, atomic files and threads: what every layer uses."""
