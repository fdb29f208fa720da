"""The default one-class head: what moves where, how fast and with what looks, in each scene."""
