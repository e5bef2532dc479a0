"""Regional ensemble mapping: images and samples to a land-cover map.

The recipe "Watershed paper" is `method.PRESETS[PAPER]`. Its steps, by module under `core`:

- Seasonal composites without clouds: `jobs.compositing`, with `scenes`
- Blue, green, red and near infrared of each season: `workflow.images`
- Indices, GLCM texture and terrain: `features.families`, with `spectral`, `glcm` and `terrain`
- LightGBM and random forest: `learn.forests`; their stacking: `learn.stacking`
- "Improved LightGBM", as class offsets: `learn.offsets`
- A model for each subregion: `learn.regions`
- Parameter search and top features: `learn.search`; the patch CNN: `learn.networks`
- Prediction block by block: `learn.model`, through `work.tiles`
"""
