"""Deleting old history, a small batch at a time so that calls never wait long for the writer."""

from datetime import timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import QuerySet

from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import OPEN
from toolhub.store.models import (
    Call,
    CallTotal,
    Charge,
    Consent,
    Event,
    OAuthClient,
    OnceRecord,
    Run,
    Spend,
    StartedTools,
)
from toolhub.store.models.calls import first_id_at
from toolhub.store.models.hourly_totals import BlockedTotal, CallerTotal
from toolhub.store.models.sign_ins import SignInStep
from toolhub.store.transaction import Transaction
from toolhub.store.writes.grants import end_lapsed_grants

BATCH = 500


def delete_old(tx: Transaction, days: int) -> bool:
    """Delete one batch. True when more may be left. The audit trail stays, and with 0 days the calls too."""
    cutoff, day_ago = tx.now - timedelta(days=days), tx.now - timedelta(days=1)
    moment = int(tx.now.timestamp())
    history: list[QuerySet[Any]] = [
        Call.objects.filter(id__lt=first_id_at(cutoff), ended_at__lt=cutoff).exclude(status__in=OPEN),
        Run.objects.filter(last_at__lt=cutoff, stopped_at=None),  # a stop holds until it is lifted
        OnceRecord.objects.filter(created_at__lt=cutoff),
        Spend.objects.filter(updated_at__lt=cutoff),
        CallTotal.objects.filter(span__in=(3600, 14_400), start__lt=moment - max(days, 8) * 86_400),
    ]
    bookkeeping: list[QuerySet[Any]] = [
        Session.objects.filter(expire_date__lt=tx.now),
        Consent.objects.filter(expires_at__lt=tx.now),
        OAuthClient.objects.filter(expires_at__lt=tx.now),
        SignInStep.objects.filter(expires_at__lt=tx.now),
        StartedTools.objects.filter(updated_at__lt=day_ago),
        Charge.objects.filter(at__lt=day_ago),
        CallTotal.objects.filter(span=60, start__lt=moment - 2 * 86_400),
        CallerTotal.objects.filter(start__lt=moment - 2 * 86_400),
        BlockedTotal.objects.filter(start__lt=moment - 2 * 86_400),
        Event.objects.filter(
            kind__in=(EventKind.PROCESS_PROVIDED, EventKind.PROCESS_WITHDREW, EventKind.PROCESS_LEFT),
            at__lt=day_ago,
        ),
    ]
    for rows in history + bookkeeping if days else bookkeeping:
        if ids := list(rows.values_list("pk", flat=True)[:BATCH]):
            rows.model.objects.filter(pk__in=ids).only("pk").delete()
            return True
    if days:
        Run.objects.filter(stopped_at__isnull=False, last_at__lt=cutoff).exclude(asked=None).update(
            asked=None
        )
    return end_lapsed_grants(tx)
