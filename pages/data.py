from nms_core.ui import shell
from nms_core.ui.data.page import show

shell.enter()
show()
