from nms_core.ui import shell
from nms_core.ui.tune.page import show

shell.enter()
show()
