"""This package gives the health subject's metrics. Its pages are the timeline's."""
