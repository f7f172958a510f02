"""Scripts that make the files which the repository keeps."""
