import pytest


@pytest.fixture
def shop(manual_db):
    """A site with a goal and an experiment."""
    manual_db.execute("""
        SELECT footfall.add_site('shop.example');
        SELECT footfall.add_goal('shop.example', 'Bought', '{"event": "buy"}');
        SELECT footfall.add_experiment('shop.example', 'look', '{old,new}', 'Bought')""")
    return manual_db
