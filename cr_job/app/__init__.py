"""One run, put together from the layers below."""
