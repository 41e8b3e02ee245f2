# A harmful change to deliveries.yml. `make report` writes the diff of the two.
extends: deliveries.yml
datasets:
  parcels: {drop: rain_mm}
