"""Adapters for other tools' protocols."""

from fastapi import APIRouter

ROUTERS: tuple[APIRouter, ...] = ()
