"""What leaves the workspace: tables, images, the report and the bundle."""
