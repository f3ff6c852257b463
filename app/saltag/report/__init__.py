"""An evaluation as people read it: in a terminal, in an HTML file and on the web page."""
