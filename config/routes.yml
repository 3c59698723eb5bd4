# Which rules judge which file. The first route that matches wins. After an edit, run `blobgate lint`.
routes:
  - match: "trips_*.csv" # a glob, in any letter case; without "/" it matches in any folder
    checkpoint: trips # checkpoints/trips.yml, which names the suite expectations/trips.json
    # The samples are made up, so their cell values may appear on the website.
    # Leave this out for real data: anyone who has a page's link can open it.
    show_values: true

# Names that get no result and no event.
ignore: ["*.tmp", "_SUCCESS"]
