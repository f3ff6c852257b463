"""Adapters for other tools' protocols."""

from fastapi import APIRouter

from saltag.api.integrations import azure, label_studio

ROUTERS: tuple[APIRouter, ...] = (*label_studio.ROUTERS, azure.router)
