"""Thin adapters for the AWS services other than the table. Failures leave as `Unavailable`."""
