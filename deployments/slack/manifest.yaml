# The Slack app for hookgov. docs/reference/integrations.md says how to install it.
display_information:
  name: hookgov
  description: Alerts about failing webhook deliveries, with buttons to act on them.
features:
  bot_user:
    display_name: hookgov
oauth_config:
  scopes:
    bot:
      - channels:history # see whether a post arrived, before sending it again
      - channels:join # join a channel, to read that history or to invite people
      - channels:manage # create the day's incident channel, and invite the responders
      - channels:read # find a channel by its name
      - chat:write # post alerts, and keep them up to date
      - chat:write.public # post to a public channel without being invited
      - users:read # goes with the next
      - users:read.email # find a responder by e-mail address
settings:
  # Socket Mode needs no public URL. To take signed requests instead, turn it off
  # and give request_url.
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
    # request_url: https://hookgov.example.com/callbacks/slack
