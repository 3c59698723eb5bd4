routes:
  - match: "*.csv"
    checkpoint: parcels
