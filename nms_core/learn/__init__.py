"""The one lesson view, for the app and the static site: Python decides, <nms-lesson> draws."""
