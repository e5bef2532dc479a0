"""Parcel voting: street blocks, and what tells their land use.

The paper's recipe is `method.PRESETS[PAPER]`. Its steps, by module here or under `core`:

- Roads by class, with their widths: `city` and `tags`
- The built-up mask: `builtup`; cut into parcels: `cutting`
- Texture, NDVI and NDBI: `imagery`; densities of and distances to points: `describing`
- Each parcel's class from the samples: `labels`; the legend's two levels: `levels`
- Random points in each parcel: `points`; they train a forest: `method`
- The points' vote: `learn.aggregators`

`setup` is what a saved model keeps of all this.
"""
