"""What changed between two runs or two crawls, in pages and in rows."""
