"""From any table's columns to tweets. `read.py` joins the guessing and the converting."""
