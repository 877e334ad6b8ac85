"""The routes of the board's Stands view."""

from fastapi import APIRouter

router = APIRouter(tags=["board"])
