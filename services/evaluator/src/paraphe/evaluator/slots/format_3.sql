-- Upgrades an adoption from format 2 to format 3. A new adoption takes this step too.

-- Each entry now says when it was written and by whom. The entries that are already there have no such values.
ALTER TABLE paraphe.journal
    ADD written_at timestamptz,
    ADD role name,
    ADD application text,
    ADD process integer,
    -- An excused entry is not reported as a change outside any trial, and only a full reset undoes it.
    ADD excused boolean NOT NULL DEFAULT false;
ALTER TABLE paraphe.journal
    ALTER written_at SET DEFAULT statement_timestamp(),
    ALTER role SET DEFAULT session_user,
    ALTER application SET DEFAULT current_setting('application_name'),
    ALTER process SET DEFAULT pg_backend_pid();

-- The class Adoption, in adoption_state.py, explains these columns.
ALTER TABLE paraphe.adoption
    ADD proofs jsonb NOT NULL DEFAULT '{}',
    ADD proof_failed boolean NOT NULL DEFAULT false,
    ADD marked_at timestamptz,
    ADD expects_write boolean NOT NULL DEFAULT false,
    ADD trial_writers jsonb NOT NULL DEFAULT '[]',
    ADD late_until timestamptz,
    ADD job_until timestamptz,
    ADD job_writers jsonb NOT NULL DEFAULT '[]';

UPDATE paraphe.adoption SET format = 3, marked_at = CASE WHEN in_trial THEN now() END, expects_write = in_trial;
