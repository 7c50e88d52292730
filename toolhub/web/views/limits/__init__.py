"""The Limits page: rate limits and budgets, with what is left of each."""

from django.urls import path

from toolhub.web.views.limits import budgets, rates

urlpatterns = [
    path("limits/", rates.limits, name="limits"),
    path("limits/rate/", rates.set_rate, name="rate-set"),
    path("limits/budget/", budgets.set_budget, name="budget-set"),
    path("limits/budget/reset/", budgets.reset_budget, name="budget-reset"),
    path("limits/budget/remove/", budgets.remove_budget, name="budget-remove"),
    path("limits/budget/undo/", budgets.undo_removal, name="budget-undo"),
]
