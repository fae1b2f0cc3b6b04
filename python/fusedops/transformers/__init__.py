"""What ``patch`` knows of Hugging Face Transformers, which it never imports."""
