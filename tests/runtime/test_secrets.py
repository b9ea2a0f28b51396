import pytest

from skewcube.runtime.secrets import public_address, without_passwords


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:tulip@db/shop",
        "postgresql://ann:tulip@marsh@db/shop",
        "postgresql://ann:tulip/marsh#1@db/shop",
        "postgresql://ann:tulip?marsh=1@db/shop",
        "postgresql://ann:tulip%40marsh@db",
        "postgresql://ann@corp:tulip@db/shop",
        "postgresql://db/shop?user=ann&password=tulip@marsh",
        "mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3Dtulip",
        "mssql://db;user=ann;password=tulip",
    ],
)
def test_no_piece_of_a_password_is_left(address):
    for text in (public_address(address), without_passwords(f"bad value {address!r}", address)):
        assert "tulip" not in text and "marsh" not in text
