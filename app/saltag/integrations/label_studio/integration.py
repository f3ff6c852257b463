"""Puts the integration together."""

from saltag.integrations.label_studio import choices, drawings
from saltag.integrations.label_studio.admin_routes import admin_routers
from saltag.integrations.label_studio.bindings import Bindings
from saltag.integrations.label_studio.predictions import Predictions
from saltag.integrations.label_studio.routes import backend_routers
from saltag.integrations.label_studio.runner import JobRunner
from saltag.integrations.label_studio.studio import Studio
from saltag.service.service import Service


class LabelStudio:
    """The server mounts `routers`, and runs `runner` in the background."""

    def __init__(self, service: Service) -> None:
        studio, bindings = Studio(service.settings), Bindings(service)
        service.labels.on_rename += [choices.rename_label, drawings.rename_label]
        self.runner = JobRunner(service, studio)
        self.routers = [
            *backend_routers(studio, bindings, Predictions(service, studio), self.runner),
            *admin_routers(studio, bindings, self.runner),
        ]
