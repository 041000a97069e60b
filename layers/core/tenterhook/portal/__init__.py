"""The customer portal: one page, put together from the scripts and styles in this folder."""
