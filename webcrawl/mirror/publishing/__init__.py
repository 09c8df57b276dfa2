"""`export site`: a mirror as a folder that a static host serves at the site's old addresses."""
