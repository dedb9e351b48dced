"""SHIM: these have moved."""

from compare.chat.exports import conversation_json as conversation_json  # SHIM
from compare.chat.exports import conversation_text as conversation_text  # SHIM
from compare.record_fields import iso_time as iso_time  # SHIM
from compare.record_fields import record_fields as record_fields  # SHIM
from compare.speed.exports import run_csv as run_csv  # SHIM
from compare.speed.exports import run_json as run_json  # SHIM
from compare.speed.exports import run_summary as run_summary  # SHIM
from files.json_export import as_json as as_json  # SHIM
from files.tables.writing import as_csv as as_csv  # SHIM
from files.tables.writing import csv_of as csv_of  # SHIM
from files.tables.writing import inert as inert  # SHIM
