"""Why a search cannot be made on a page. The messages are for the user."""


class FormError(Exception):
    """The search cannot be made on this page."""


class NoSearchFormError(FormError):
    """No form was recognised, so a search link or a script's box is worth looking for."""


class SettingError(FormError):
    """The form has no such label or choice."""
