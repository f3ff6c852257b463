"""How good a collection is, and what to do next."""

from fastapi import APIRouter

router = APIRouter()
