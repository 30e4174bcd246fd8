"""Lets a token write. Those that exist already stay read-only."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("dashboard", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="token",
            name="may_write",
            field=models.BooleanField(
                db_default=False,
                default=False,
                editable=False,
                help_text="It may poll, upload and waive, for as long as its user may.",
            ),
        ),
    ]
