"""The steps from images and samples to an assessment, which jobs and the library both take."""
