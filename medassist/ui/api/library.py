from medassist.ui.api.common import new_router

router = new_router()
