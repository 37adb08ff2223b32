question: May we ship the database migration on Thursday morning?
