/* The "view." actions, which change a session's request. */
#pragma once

#include "viewer/ui/model/session.h"

/* The group keeps `session` alive. */
GActionGroup *mv_view_actions_new(MvSession *session);

/* Puts the wrappers and suppressions of the preferences into `request`. */
void mv_request_take_preferences(MvRequest *request);
