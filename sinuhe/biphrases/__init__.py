"""The biphrase table and the statistics that go with it."""
