"""Tickets to sort, and a stand-in for a model that gets better at them with examples."""

from itertools import pairwise

PAST = """Message,Team
I was charged twice,billing
The app crashes,technical
Where is my parcel,shipping
My invoice is wrong,billing
The screen is blank,technical
The parcel is damaged,shipping
"""
NEW = """Message,Team
Refund me,
My parcel is late,
A parcel went missing,
Hello there,
Call me back,sales
"""


def sorted_by_examples(messages):
    """Knows nothing of parcels, until an example has one."""
    text = messages[-1]["content"].lower()
    if "hello" in text:
        return "no idea"
    if any(word in text for word in ("charged", "invoice", "refund")):
        return "billing"
    for asked, answered in pairwise(messages):
        if answered["role"] == "assistant" and "parcel" in text and "parcel" in asked["content"]:
            return answered["content"]
    return "technical"
