"""Builds Ascend C operators for the ascsim simulator."""
