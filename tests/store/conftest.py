from tests.store.fixtures import place, postgres, store

__all__ = ["place", "postgres", "store"]
