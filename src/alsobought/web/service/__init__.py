"""The HTTP service. All of it but `shop` and `reloading` needs the extra `web`."""
