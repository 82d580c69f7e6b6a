"""Arithmetic on days and times, all in UTC."""

from calendar import monthrange
from datetime import datetime, timedelta, timezone

DAY_SECONDS = 24 * 60 * 60


def moment(day_or_time):
    return datetime.fromisoformat(day_or_time.removesuffix("Z")).replace(tzinfo=timezone.utc)


def day_of(time):
    return time[:10]


def day_an_hour_before(time):
    return (moment(time) - timedelta(hours=1)).date().isoformat()


def begins_within_a_day_after(day, unix_seconds):
    return moment(day).timestamp() <= unix_seconds + DAY_SECONDS


def months_after(day, months):
    start = moment(day)
    year, month = start.year + (start.month - 1 + months) // 12, (start.month - 1 + months) % 12 + 1
    return f"{year:04}-{month:02}-{min(start.day, monthrange(year, month)[1]):02}"
