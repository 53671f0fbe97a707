"""The HTTP service, the explorer, and the report. Only the report works without the extra `web`."""

from alsobought.web.reporting import report
from alsobought.web.serving import create_app, serve

__all__ = ["create_app", "report", "serve"]
